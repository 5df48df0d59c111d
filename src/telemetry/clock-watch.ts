import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Subject } from 'rxjs';
import { Log } from './log.js';

const CHECK_EVERY = 1000;

/** Less than this is the ordinary work of time synchronisation. */
const LEAST_JUMP = 5000;

/** Notices when the wall clock is set, by comparing it with the monotonic one. */
@Injectable()
export class ClockWatch implements OnModuleInit, OnModuleDestroy {
  /** By how many milliseconds. */
  readonly setBack = new Subject<number>();
  private offset = Date.now() - performance.now();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly log: Log) {}

  onModuleInit(): void {
    this.timer = setInterval(() => this.check(), CHECK_EVERY).unref();
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
  }

  private check(): void {
    const jump = Math.round(Date.now() - performance.now() - this.offset);
    this.offset += jump;
    if (Math.abs(jump) < LEAST_JUMP) return;
    this.log.warn('The system clock jumped', { seconds: Math.round(jump / 1000) });
    if (jump < 0) this.setBack.next(-jump);
  }
}
