import type { ServerResponse } from 'node:http';
import {
  type CanActivate,
  Controller,
  type ExecutionContext,
  Get,
  Injectable,
  Res,
  UseFilters,
  UseGuards,
} from '@nestjs/common';
import { AdminGuard } from '../admin/http/admin-controller.js';
import { Documented } from '../admin/http/documented.js';
import { string } from '../admin/http/schemas.js';
import { ApiArea } from '../agent-card/api-area.decorator.js';
import { KeyGuard } from '../auth/key.guard.js';
import { PublicGuard } from '../auth/public.guard.js';
import { RequestErrorFilter } from '../common/request-error.filter.js';
import { Config } from '../config/config.js';
import { Metrics } from './metrics.js';

@Injectable()
class MetricsGuard implements CanActivate {
  private readonly guards: CanActivate[];

  constructor({ metrics }: Config, anyone: PublicGuard, key: KeyGuard, admin: AdminGuard) {
    this.guards = metrics.open ? [anyone] : [key, admin];
  }

  async canActivate(context: ExecutionContext): Promise<boolean> {
    for (const guard of this.guards) if (!(await guard.canActivate(context))) return false;
    return true;
  }
}

@ApiArea({ id: 'metrics', name: 'Metrics', description: 'Figures for Prometheus.' })
@Controller('metrics')
@UseGuards(MetricsGuard)
@UseFilters(RequestErrorFilter)
export class MetricsController {
  constructor(private readonly metrics: Metrics) {}

  @Get()
  @Documented({
    summary: 'Scrape the metrics',
    description: 'Needs an admin key unless `metrics.open` is set.',
    response: string,
    mediaType: 'text/plain',
  })
  async scrape(@Res() response: ServerResponse): Promise<void> {
    const text = await this.metrics.render();
    response.setHeader('Content-Type', 'text/plain; version=0.0.4; charset=utf-8').end(text);
  }
}
