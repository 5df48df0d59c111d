import type { IncomingMessage, ServerResponse } from 'node:http';
import { All, Controller, Req, Res } from '@nestjs/common';
import { ApiArea } from '../agent-card/api-area.decorator.js';
import { McpHandler } from './mcp-handler.js';

/** The way in through Express. The standalone server calls the handler itself. */
@ApiArea({ id: 'mcp', name: 'MCP', description: 'The skills as tools of the Model Context Protocol' })
@Controller()
export class McpController {
  constructor(private readonly mcp: McpHandler) {}

  @All('mcp')
  call(@Req() request: IncomingMessage, @Res() response: ServerResponse): Promise<void> {
    return this.mcp.handle(request, response);
  }
}
