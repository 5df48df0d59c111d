import { Controller, Get, UseFilters, UseGuards } from '@nestjs/common';
import { Documented } from '../admin/http/documented.js';
import { enumOf, shape } from '../admin/http/schemas.js';
import { ApiArea } from '../agent-card/api-area.decorator.js';
import { PublicGuard } from '../auth/public.guard.js';
import { Unavailable } from '../common/errors.js';
import { RequestErrorFilter } from '../common/request-error.filter.js';
import { Readiness } from './readiness.js';

@ApiArea({
  id: 'health',
  name: 'Health',
  description: 'Probes for a load balancer or an orchestrator. No key is needed.',
})
@Controller('health')
@UseGuards(PublicGuard)
@UseFilters(RequestErrorFilter)
export class HealthController {
  constructor(private readonly readiness: Readiness) {}

  @Get('live')
  @Documented({ summary: 'Check that the process answers', response: shape({ status: enumOf(['live']) }) })
  live(): object {
    return { status: 'live' };
  }

  @Get('ready')
  @Documented({
    summary: 'Check that the server can take tasks',
    response: shape({ status: enumOf(['ready']) }),
    errors: { 503: 'The server is stopping, or the database cannot be written.' },
  })
  async ready(): Promise<object> {
    const obstacle = await this.readiness.obstacle();
    if (obstacle) throw new Unavailable(obstacle);
    return { status: 'ready' };
  }
}
