import type { Server } from 'node:net';
import { posix } from 'node:path';
import { Server as TlsServer } from 'node:tls';
import { Injectable } from '@nestjs/common';
import { ApplicationConfig, HttpAdapterHost } from '@nestjs/core';
import { isWildcard } from '../common/address.js';
import { Config } from '../config/config.js';
import { originOf } from '../config/public-url.js';

/** Where callers reach this server, for code that sees no request. */
@Injectable()
export class PublicAddress {
  private grpcPort: number | undefined;
  private standalone: Server | undefined;

  constructor(
    private readonly config: Config,
    private readonly adapterHost: HttpAdapterHost,
    private readonly application: ApplicationConfig = new ApplicationConfig(),
  ) {}

  /** For a server that Nest did not make. */
  listensOn(server: Server): void {
    this.standalone = server;
  }

  grpcListensOn(port: number): void {
    this.grpcPort = port;
  }

  /** On a wildcard, the address that the caller itself used. */
  baseUrlFor(host: string | undefined): string {
    const usable = host && /^[\w.:[\]-]+$/.test(host) && URL.canParse(`http://${host}`);
    return this.baseUrl ?? this.urlAt(usable ? `http://${host}` : originOf('localhost', this.config.port));
  }

  /** `host:port`, or undefined while gRPC is off. */
  grpcAddressFor(baseUrl: string): string | undefined {
    if (this.grpcPort === undefined) return undefined;
    return this.config.grpcPublicAddress ?? `${new URL(baseUrl).hostname}:${this.grpcPort}`;
  }

  /** `PUBLIC_URL`, or else the listening address. Undefined on a wildcard, which is no address. */
  get baseUrl(): string | undefined {
    const { publicUrl } = this.config;
    if (publicUrl) return new URL(publicUrl).pathname === '/' ? publicUrl + this.prefix : publicUrl;
    const bound = this.server?.address();
    if (typeof bound === 'string') return undefined;
    const { address, port } = bound ?? { address: this.config.host, port: this.config.port };
    return port === 0 || isWildcard(address) ? undefined : this.urlAt(originOf(address, port));
  }

  /** The global prefix of an application that embeds Signalbox, such as `/api`, or else nothing. */
  get prefix(): string {
    return posix.resolve('/', this.application.getGlobalPrefix()).replace(/\/$/, '');
  }

  /** An application context has no adapter, whatever Nest's types say. */
  private get server(): Server | undefined {
    const { httpAdapter } = this.adapterHost as Partial<HttpAdapterHost>;
    return this.standalone ?? (httpAdapter?.getHttpServer() as Server | undefined);
  }

  private urlAt(origin: string): string {
    return (this.server instanceof TlsServer ? origin.replace(/^http:/, 'https:') : origin) + this.prefix;
  }
}
