// The parts of the admin API's replies that the console reads. /openapi.json describes them in full.

export type Paged<Name extends string, Item> = Record<Name, Item[]> & { total: number; limit: number; offset: number };

export interface Server {
  baseUrl: string;
  grpcAddress: string | null;
  caller: string;
  keyless: boolean;
  shared: boolean;
  defaultSkill: string;
  presets: string[];
  strategies: string[];
}

export interface Status {
  enabled: boolean;
  tasks: { counts: Record<string, number>; total: number };
}

export interface Activity {
  since: string;
  stepMs: number;
  steps: {
    at: string;
    completed: number;
    failed: number;
    spend: number;
    streams: number;
    firstTokenMs: number | null;
  }[];
  firstToken: { meanMs: number | null };
  failures: { provider: string; model: string; outcome: string; count: number }[];
}

export interface TaskRow {
  id: string;
  owner: string;
  skill: string;
  state: string;
  createdAt: string;
  completedAt: string | null;
}

export interface TaskCost {
  id: string;
  owner: string;
  cost: number;
  calls: number;
  unpricedCalls: number;
  /** Null if the task was billed for several. */
  model: string | null;
}

export type Part =
  | { kind: 'text'; text: string }
  | { kind: 'data'; data: unknown }
  | { kind: 'file'; filename?: string; mediaType?: string; url?: string };

export interface Message {
  role: string;
  parts: Part[];
}

export interface Result {
  routing_explanation?: string;
  cost_envelope?: { estimated: number | null; actual: number | null; usage_estimated?: boolean };
  usage?: { input_tokens: number; output_tokens: number };
}

interface Input {
  messages: Message[];
  metadata: Record<string, unknown>;
}

export interface StatusEvent {
  type: 'status';
  number: number;
  at: string;
  state: string;
  message?: Message;
  metadata?: Result;
  input?: Input;
}

export type TaskEvent =
  | StatusEvent
  | { type: 'message'; number: number; input: Input }
  | { type: 'chunk'; number: number; artifactId: string; part: Part; append: boolean };

export interface Factor {
  name: string;
  value: number;
  weight: number;
}

export interface Attempt {
  timestamp: string;
  provider: string;
  model: string;
  outcome: string;
  error?: string;
  status?: number;
  latencyMs: number;
  inputTokens: number;
  outputTokens: number;
  cost: number | null;
}

export interface Decision {
  strategy: string;
  comboId: string;
  candidates: { target: string; score: number; factors: Factor[] }[];
  candidateCount: number;
  skipped: { target: string; reason: string }[];
  skippedCount: number;
  attempts: Attempt[];
}

interface Pause {
  key: number | null;
  model: string | null;
  reason: string;
  retryAfterMs: number;
}

export interface RoutingEntry {
  id: string;
  source: 'file' | 'api';
  disabled: boolean;
}

export interface Provider extends RoutingEntry {
  kind: string;
  baseUrl: string;
  targets: string[];
  health: {
    health: string;
    score: number;
    state: string;
    failures: number;
    retryAfterMs: number | null;
    calls: number;
    failedCalls: number;
    latency: { p50: number; p95: number } | null;
    cooldowns: Pause[];
    lockouts: Pause[];
  };
  quota: {
    windows: {
      key: number | null;
      model: string | null;
      unit: string;
      limit: number | null;
      remaining: number;
      resetAt: string | null;
    }[];
  };
}

export interface Combo extends RoutingEntry {
  strategy: string;
  targets: { target: string }[];
}

export interface Key {
  id: string;
  caller: string;
  source: 'env' | 'file' | 'api';
  role: string;
  budget?: { usd: number; per: string };
  rateLimit?: { requestsPerMinute?: number; concurrency?: number };
  spend: { spent: number; reserved: number; resetsAt: string } | null;
  expiresAt?: string;
  revokedAt: string | null;
}

export interface UsageLine {
  day?: string;
  key?: string;
  provider?: string;
  model?: string;
  requests: number;
  inputTokens: number;
  outputTokens: number;
  unpricedRequests: number;
  cost: number;
}

export type Usage = Paged<'usage', UsageLine> & { sum: UsageLine };

export interface AuditEntry {
  id: number;
  at: string;
  actor: string;
  action: string;
  subject: string;
  details: object;
}

export interface OptionSchema {
  type?: string;
  enum?: unknown[];
  default?: unknown;
  description?: string;
}

export interface Skill {
  id: string;
  name: string;
  description: string;
  examples: string[];
  options: { properties: Record<string, OptionSchema>; required?: string[] };
}
