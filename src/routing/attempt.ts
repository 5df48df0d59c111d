import { appendText } from '../common/append-text.js';
import { fromUsd, type Money } from '../common/money.js';
import type { RoutingSettings } from '../config/routing-settings.js';
import type {
  CallListener,
  ChatRequest,
  FinishReason,
  ProviderCall,
  ProviderFailure,
  ResponseHeaders,
  Usage,
} from '../providers/adapter.js';
import type { Admission } from '../providers/admission.js';
import type { Bill } from '../spend/charges.js';
import type { Reservation } from '../spend/reservation.js';
import type { Candidate } from './candidates.js';
import { likelyTokensIn, type PromptSize } from './tokens/prompt-size.js';

/** A call without a budget is recorded as open only if it lasts this long, which spares quick ones a write. */
const RECORD_AFTER = 100;

/** Of text and reasoning together. Nothing else would end a model that never stops, when no cap was sent. */
const MAX_OUTPUT_LENGTH = 16 * 2 ** 20;

export type Ending =
  | { type: 'finished'; reason: FinishReason }
  | { type: 'failed'; failure: ProviderFailure; timedOut?: boolean }
  /** From our side: the task is over, or `error` was thrown by whoever takes the text. */
  | { type: 'aborted'; error?: unknown };

export interface AttemptResult {
  ending: Ending;
  text: string;
  latencyMs: number;
  /** Undefined unless a stream gave some output. */
  firstTokenMs: number | undefined;
  /** Undefined if nothing was billed. */
  charge: { usage: Usage; cost: Money | null; estimated: boolean } | undefined;
}

export interface AttemptPlan {
  candidate: Candidate;
  request: ChatRequest;
  size: PromptSize;
  admission: Admission;
  reservation: Reservation;
  /** Under a budget: the most that the call can cost, which is what was reserved. */
  worstCase: Bill | undefined;
  timeouts: RoutingSettings;
  /** Someone is reading the answer as it comes. */
  watched: boolean;
  onText: ((text: string, last: boolean) => void) | undefined;
  /** Called once, with the money settled and the provider's health updated. */
  onEnd: (result: AttemptResult) => void;
}

/** One call to one provider, under its deadlines. However it ends, it is paid for exactly once. */
export class Attempt implements CallListener {
  private call: ProviderCall | undefined;
  private timer: NodeJS.Timeout | undefined;
  private startedAt = 0;
  private lastOutputAt = 0;
  private firstTokenMs: number | undefined;
  private recorded = false;
  private accepted = false;
  private ended = false;
  private text = '';
  private readonly unsent: string[] = [];
  private textLength = 0;
  private chunks = 0;
  private reasoningBytes = 0;
  private usage: Usage | undefined;
  /** How many chunks had come when the usage did. */
  private usageAt = 0;

  constructor(private readonly plan: AttemptPlan) {}

  /** Under a budget the reservation is on disk before the provider hears of the call. */
  start(): void {
    const { reservation, worstCase } = this.plan;
    if (!worstCase) return this.send();
    this.recorded = true;
    reservation.persist(worstCase).then(
      () => this.send(),
      (error: unknown) => this.end({ type: 'aborted', error }),
    );
  }

  abort(): void {
    this.end({ type: 'aborted' });
  }

  onResponse(status: number, headers: ResponseHeaders): void {
    this.accepted = status < 300;
    this.plan.admission.heard(headers);
  }

  onText(text: string): void {
    this.textLength += text.length;
    const first = this.unsent.push(text) === 1;
    // For a caller who waits for the whole answer, the chunks of one read from the socket are passed on as one.
    if (this.plan.watched) this.passOn(!this.plan.request.stream);
    else if (first && this.plan.request.stream) queueMicrotask(() => this.passOn(false));
    this.heardOutput();
  }

  onReasoning(text: string): void {
    this.reasoningBytes += Buffer.byteLength(text);
    this.heardOutput();
  }

  onUsage(usage: Usage): void {
    this.usage = usage;
    this.usageAt = this.chunks;
  }

  onFinish(reason: FinishReason): void {
    this.passOn(true);
    this.end({ type: 'finished', reason });
  }

  onFailure(failure: ProviderFailure): void {
    this.passOn(false);
    this.end({ type: 'failed', failure });
  }

  private passOn(last: boolean): void {
    if (this.unsent.length === 0 || this.ended) return;
    const text = this.unsent.join('');
    this.unsent.length = 0;
    this.text = appendText(this.text, text);
    try {
      this.plan.onText?.(text, last);
    } catch (error) {
      this.end({ type: 'aborted', error });
    }
  }

  private send(): void {
    if (this.ended) return;
    const { candidate, request, admission } = this.plan;
    this.startedAt = this.lastOutputAt = performance.now();
    this.call = candidate.target.provider.client.call(request, admission.use.key.secret, this);
    this.timer = setTimeout(() => this.watch(), Math.min(RECORD_AFTER, this.deadline().patience));
  }

  private heardOutput(): void {
    const { worstCase, request } = this.plan;
    this.lastOutputAt = performance.now();
    // The wait for the first token may be far longer than the wait allowed between tokens.
    if (++this.chunks === 1 && request.stream && this.recorded) this.watch();
    if (!request.stream) return;
    this.firstTokenMs ??= this.lastOutputAt - this.startedAt;
    const length = this.textLength + this.reasoningBytes;
    if (length > MAX_OUTPUT_LENGTH) return this.onFailure({ kind: 'unavailable', message: 'the output never ended' });
    if (!worstCase) return;
    // A provider that ignores the cap is cut off once it has plainly passed it.
    const cap = worstCase.outputTokens;
    if ((this.chunks > cap && length > cap * 3) || length > cap * 16) this.onFinish('length');
  }

  private deadline(): { patience: number; awaited: string } {
    const { request, timeouts } = this.plan;
    if (!request.stream) return { patience: timeouts.answerTimeout, awaited: 'no answer' };
    if (this.chunks === 0) return { patience: timeouts.firstTokenTimeout, awaited: 'no first token' };
    return { patience: timeouts.stallTimeout, awaited: 'no further token' };
  }

  /** One timer that looks at the time of the last output, because resetting it for each chunk costs more. */
  private watch(): void {
    clearTimeout(this.timer);
    if (this.ended) return;
    const { patience, awaited } = this.deadline();
    const left = this.lastOutputAt + patience - performance.now();
    if (left <= 0) {
      return this.end({
        type: 'failed',
        failure: { kind: 'unavailable', message: `${awaited} within ${patience} ms` },
        timedOut: true,
      });
    }
    this.timer = setTimeout(() => this.watch(), left);
    if (this.recorded) return;
    this.recorded = true;
    const usage = this.estimatedUsage(this.expectedOutput());
    // If this write fails, the charge itself is still stored when the call ends.
    this.plan.reservation.persist({ ...usage, cost: this.costOf(usage) }).catch(() => undefined);
  }

  private end(ending: Ending): void {
    if (this.ended) return;
    this.ended = true;
    this.text += this.unsent.join('');
    clearTimeout(this.timer);
    this.call?.abort();
    const { admission, reservation, candidate, size } = this.plan;
    const latencyMs = this.call ? Math.round(performance.now() - this.startedAt) : 0;
    const charge = this.chargeFor(ending);
    const { inputTokens = 0, outputTokens = 0 } = charge?.usage ?? {};
    reservation.settle(charge && { inputTokens, outputTokens, cost: charge.cost, estimated: charge.estimated });
    if (this.call) admission.billed(inputTokens + outputTokens);
    else admission.withdrawn();
    if (ending.type === 'finished' && charge) admission.succeeded(charge.usage, latencyMs);
    else if (ending.type === 'failed') admission.failed(ending.failure);
    else admission.end();
    // Some providers add a prompt of their own. The next reservation allows for it.
    const reported = this.usage?.inputTokens;
    if (reported) candidate.target.promptOverhead.hear(reported, size.excessIn(reported));
    this.plan.onEnd({ ending, text: this.text, latencyMs, firstTokenMs: this.firstTokenMs, charge });
  }

  private chargeFor(ending: Ending): AttemptResult['charge'] {
    const { request, worstCase } = this.plan;
    const cutByUs = ending.type === 'aborted' || (ending.type === 'failed' && ending.timedOut === true);
    if (this.usage && this.usageAt === this.chunks && !(cutByUs && this.chunks === 0)) {
      const { costUsd } = this.usage;
      return {
        usage: this.usage,
        cost: costUsd === undefined ? this.costOf(this.usage) : fromUsd(costUsd),
        estimated: false,
      };
    }
    // A provider bills nothing for a call that it refuses, but a call that we leave has been taken on.
    const takenOn = cutByUs || (ending.type === 'failed' && this.lostOnTheWay(ending.failure));
    if (!this.call || (ending.type === 'failed' && !takenOn && this.chunks === 0)) return undefined;
    const seen = Math.max(this.chunks, likelyTokensIn(Buffer.byteLength(this.text) + this.reasoningBytes));
    // A whole answer goes on being written, unseen, after we leave.
    const unseen = takenOn && !request.stream ? (worstCase?.outputTokens ?? this.expectedOutput()) : 0;
    const usage = this.estimatedUsage(Math.min(Math.max(seen, unseen), request.maxTokens ?? Infinity));
    return { usage, cost: this.costOf(usage), estimated: true };
  }

  /** A whole answer has been written, and billed, by the time that its response begins. */
  private lostOnTheWay({ kind, status }: ProviderFailure): boolean {
    return this.accepted && !this.plan.request.stream && kind === 'unavailable' && status === undefined;
  }

  private expectedOutput(): number {
    return Math.min(this.plan.candidate.target.typicalOutput, this.plan.request.maxTokens ?? Infinity);
  }

  /** Whatever the provider has reported so far stands. */
  private estimatedUsage(outputTokens: number): Usage {
    const { size, candidate } = this.plan;
    const inputTokens = Math.min(size.likely, size.mostAt(candidate.target));
    const known = this.usage ?? {
      inputTokens,
      cachedInputTokens: 0,
      cacheWriteTokens: 0,
      outputTokens,
      reasoningTokens: 0,
    };
    return { ...known, outputTokens: Math.max(outputTokens, known.outputTokens), costUsd: undefined };
  }

  private costOf(usage: Usage): Money | null {
    return this.plan.candidate.price?.cost(usage) ?? null;
  }
}
