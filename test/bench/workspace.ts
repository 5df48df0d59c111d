import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { startPostgres } from '../postgres/throwaway.js';
import { Child } from './child.js';
import { askPostgres } from './database-work.js';

export const PROJECT = join(import.meta.dirname, '../..');

/** Owns the temporary files and the processes of a run. */
export class Workspace {
  private readonly root = mkdtempSync(join(tmpdir(), 'signalbox-bench-'));
  private readonly children: Child[] = [];
  private readonly directories: string[] = [];
  private postgres: Awaited<ReturnType<typeof startPostgres>> | undefined;
  private databases = 0;

  /** Built by tsc and run by plain Node, as Signalbox is: tsx would add a loader and name-keeping wrappers. */
  compileServers(): void {
    const tsc = join(PROJECT, 'node_modules/typescript/bin/tsc');
    const project = join(import.meta.dirname, 'tsconfig.servers.json');
    execFileSync(process.execPath, [tsc, '--project', project, '--outDir', this.root], { env: {}, stdio: 'inherit' });
    writeFileSync(join(this.root, 'package.json'), JSON.stringify({ type: 'module' }));
    symlinkSync(join(PROJECT, 'node_modules'), join(this.root, 'node_modules'), 'junction');
  }

  /** The compiled form of a file in servers/. */
  script(name: string): string {
    return join(this.root, 'test/bench/servers', `${name}.js`);
  }

  newDirectory(): string {
    const directory = mkdtempSync(join(this.root, 'process-'));
    this.directories.push(directory);
    return directory;
  }

  /** The URL of an empty database. All are in one PostgreSQL, which starts when it is first needed. */
  async newPostgresDatabase(): Promise<string> {
    const { url } = (this.postgres ??= await startPostgres());
    const name = `bench_${++this.databases}`;
    await askPostgres(url, `CREATE DATABASE ${name}`);
    return new URL(name, url).href;
  }

  spawn(directory: string, nodeArguments: string[], env: Record<string, string> = {}): Child {
    const child = new Child(directory, ['--import', pathToFileURL(this.script('probe')).href, ...nodeArguments], env);
    this.children.push(child);
    return child;
  }

  /** Leaves nothing of one scenario to take the disk or the cores from the next. */
  async clear(): Promise<void> {
    await Promise.allSettled(this.children.splice(0).map((child) => child.stop()));
    await this.postgres?.remove();
    this.postgres = undefined;
    for (const directory of this.directories.splice(0)) rmSync(directory, { recursive: true });
  }

  async close(): Promise<void> {
    await this.clear();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}
