import { Module } from '@nestjs/common';
import { ClockWatch } from './clock-watch.js';
import { Figures } from './figures.js';
import { Log } from './log.js';
import { RequestObserver } from './request-observer.js';
import { TaskObserver } from './task-observer.js';
import { Tracing } from './tracing.js';

const providers = [Log, Figures, Tracing, RequestObserver, TaskObserver, ClockWatch];

@Module({ providers, exports: providers })
export class TelemetryModule {}
