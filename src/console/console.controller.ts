import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { extname } from 'node:path';
import { Controller, Get, Param, Req, Res, UseFilters, UseGuards } from '@nestjs/common';
import type { Request, Response } from 'express';
import { Documented } from '../admin/http/documented.js';
import { string } from '../admin/http/schemas.js';
import { ApiArea } from '../agent-card/api-area.decorator.js';
import { PublicGuard } from '../auth/public.guard.js';
import { excerpt, RequestError } from '../common/errors.js';
import { RequestErrorFilter } from '../common/request-error.filter.js';

const FILES = ['index.html', 'app.js', 'app.css', 'icon.svg', 'licenses.txt'];

const HEADERS = {
  'Content-Security-Policy': [
    "default-src 'none'",
    ...['script-src', 'style-src', 'img-src', 'connect-src'].map((directive) => `${directive} 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
    "require-trusted-types-for 'script'",
  ].join('; '),
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
  // The names never change, so a browser has to ask whether the files have.
  'Cache-Control': 'no-cache',
};

@ApiArea({
  id: 'console',
  name: 'Console',
  description: "The web console's files. Public; its data needs an admin key.",
})
@Controller('console')
@UseGuards(PublicGuard)
@UseFilters(RequestErrorFilter)
export class ConsoleController {
  @Get()
  @Documented({ summary: 'Open the console', mediaType: 'text/html', response: string })
  async page(@Req() { path }: Request, @Res() response: Response): Promise<void> {
    // Every address in the console is relative, so that it works under any prefix.
    if (path.endsWith('/')) await this.file('index.html', response);
    else response.redirect('console/');
  }

  @Get(':file')
  @Documented({
    summary: "Fetch one of the console's files",
    params: { file: 'app.css' },
    mediaType: 'text/css',
    alsoAs: 'text/javascript',
    response: string,
    errors: { 404: 'There is no such file.' },
  })
  async file(@Param('file') file: string, @Res() response: Response): Promise<void> {
    if (!FILES.includes(file)) throw new RequestError('not_found', `No such file: ${excerpt(file)}`);
    const bytes = await readFile(createRequire(import.meta.url).resolve(`#console/${file}`));
    response.type(extname(file)).set(HEADERS).send(bytes);
  }
}
