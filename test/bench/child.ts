import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import type { Reading } from './servers/probe.js';

/** Signalbox runs with the flags that `npm start` gives Node, so every other process gets them too. */
const NODE_FLAGS = manifest.scripts.start.split(' ').filter((word) => word.startsWith('--'));

const REPLY_LIMIT_MS = 60_000;
const STOP_LIMIT_MS = 30_000;
const OUTPUT_TAIL = 2000;

/** A Node process with the probe loaded. It gets only the variables given, so no real key can reach it. */
export class Child {
  private readonly process: ChildProcess;
  private readonly exited: Promise<unknown>;
  private readonly log: string;

  constructor(directory: string, nodeArguments: string[], env: Record<string, string>) {
    this.log = join(directory, 'output.log');
    const output = openSync(this.log, 'w');
    this.process = spawn(process.execPath, [...NODE_FLAGS, ...nodeArguments], {
      cwd: directory,
      env,
      stdio: ['ignore', output, output, 'ipc'],
    });
    closeSync(output);
    this.exited = once(this.process, 'close');
  }

  get running(): boolean {
    return this.process.exitCode === null && this.process.signalCode === null;
  }

  async read(reading: Reading): Promise<number> {
    this.process.send(reading);
    return (await this.nextMessage()).value;
  }

  async nextMessage(): Promise<any> {
    const message = once(this.process, 'message', { signal: AbortSignal.timeout(REPLY_LIMIT_MS) });
    const received = await Promise.race([message, this.exited.then(() => undefined)]);
    if (!received) throw this.failure('The process exited');
    return received[0];
  }

  failure(what: string, cause?: unknown): Error {
    const output = readFileSync(this.log, 'utf8').slice(-OUTPUT_TAIL);
    return new Error(output ? `${what}. Its last output:\n${output}` : what, { cause });
  }

  /** Asks with SIGTERM first, which lets a CPU profile be written. */
  async stop(): Promise<void> {
    this.process.kill('SIGTERM');
    const force = setTimeout(() => this.process.kill('SIGKILL'), STOP_LIMIT_MS);
    await this.exited;
    clearTimeout(force);
  }
}
