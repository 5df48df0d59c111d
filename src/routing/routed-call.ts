import type { RoutingSettings } from '../config/routing-settings.js';
import { WriteConflict } from '../database/write.js';
import type { ChatMessage, FinishReason, Usage } from '../providers/adapter.js';
import { Admission } from '../providers/admission.js';
import type { KeyUse, Target } from '../providers/target.js';
import { SkillError } from '../skills/outcome.js';
import type { SkillContext } from '../skills/skill.js';
import type { Budgets } from '../spend/budgets.js';
import { Allowance } from './allowance.js';
import { allowedOn } from './allowed-targets.js';
import type { AttemptObserver } from './attempt-observer.js';
import { Attempt, type AttemptPlan, type AttemptResult } from './attempt.js';
import { type Candidate, type Needs, screen, type Skipped } from './candidates.js';
import { DecisionRecorder, KEPT_CANDIDATES } from './decisions/decision-recorder.js';
import type { DecisionStore } from './decisions/decision-store.js';
import type { AttemptRecord } from './decisions/decision.js';
import { allFailed, describeAttempt, NO_PROVIDER, nothingFits, type RouteFailure, wentTo } from './refusals.js';
import type { RouteOptions } from './route-options.js';
import type { RouteReport } from './route-report.js';
import type { Route } from './route.js';
import { rank, type Scored } from './strategies.js';
import type { Turn } from './tokens/memory.js';
import type { PromptSize } from './tokens/prompt-size.js';

export interface RouteRequest {
  messages: readonly ChatMessage[];
  /** Earlier turns, oldest first. Each model is sent as many of the newest as its context window holds. */
  memory?: readonly Turn[];
  options?: RouteOptions;
  /** Hears the answer as it comes. `last` says that this piece is known to end it. */
  onText?: (text: string, last: boolean) => void;
}

export interface RouteResult {
  text: string;
  finishReason: FinishReason;
  provider: string;
  model: string;
  usage: Usage;
}

export interface CallSetting {
  task: SkillContext;
  request: RouteRequest;
  /** In USD: the lower of the call's and the task's. */
  budget: number | undefined;
  route: Route;
  /** Why the route is empty, if providers are configured. */
  problem: string | undefined;
  size: PromptSize;
  report: RouteReport;
  settings: RoutingSettings;
  budgets: Budgets;
  decisions: DecisionStore;
  observer: AttemptObserver;
}

/** Other nodes can keep getting to the last of a budget first. */
const MOST_TIMES_OUTBID = 8;

const OUTBID: RouteFailure = {
  state: 'rejected',
  message: "Running calls hold the rest of the key's budget",
  byPolicy: true,
  retryAfterMs: 1000,
};

const STOPPED: RouteFailure = { state: 'failed', message: 'The task ended before the answer did' };

/**
 * One request's way through its route: choose, try, and fail over. It is driven by callbacks, because a cancel must
 * find the cost settled and reported before the task's last event is written.
 */
export class RoutedCall {
  private readonly recorder = new DecisionRecorder();
  private readonly tried = new Set<Target>();
  private readonly options: RouteOptions;
  private outgrownWindow = 0;
  /** They bind only this request, until an answer bears out one that is `trusted` to be in the provider's own words. */
  private namedLimits: Map<Target, { limit: number; trusted: boolean }> | undefined;
  private refusedKeys: Set<KeyUse> | undefined;
  private timesOutbid = 0;
  private attempt: Attempt | undefined;
  private stopWaiting: (() => void) | undefined;

  constructor(
    private readonly setting: CallSetting,
    private readonly resolve: (result: RouteResult) => void,
    private readonly reject: (error: unknown) => void,
  ) {
    this.options = setting.request.options ?? {};
  }

  start(): void {
    const { task, route } = this.setting;
    if (task.aborted) return this.reject(new SkillError(STOPPED.message));
    if (route.targets.length === 0)
      return this.fail(
        this.setting.problem
          ? { state: 'failed', message: `No model is available (${this.setting.problem})` }
          : NO_PROVIDER,
      );
    this.stopWaiting = task.waitOn(() => this.attempt?.abort());
    this.tryNext();
  }

  /** Nothing is awaited between reading the budgets here and reserving against them. */
  private tryNext(): void {
    const { task, budget, route, size, report, settings, budgets } = this.setting;
    if (task.aborted) return this.fail(STOPPED);
    const { attempts } = this.recorder;
    const now = Date.now();
    const needs: Needs = {
      size,
      maxTokens: this.options.max_tokens,
      allowance: Allowance.of(budget, report.account, budgets.standing(task.caller, now)),
      budgetedMaxTokens: settings.budgetedMaxTokens,
      outgrownWindow: this.outgrownWindow,
      namedLimits: this.namedLimits,
      allowed: allowedOn(route, task.caller),
    };
    const [usable, skipped] = screen(route, this.tried, needs, now);
    // Calls of one task queue for its money, or the first would have the others refused.
    if (usable.length === 0 && report.account.root.held > 0n && skipped.some(({ reason }) => reason === 'budget_held'))
      return report.account.afterNextSettlement(() => this.tryNext());

    const candidates = this.shortlist(usable, skipped, needs);
    const ranking = rank({ route, candidates, role: this.options.role, now, random: Math.random }, KEPT_CANDIDATES);
    this.recorder.choice(ranking, candidates.length, skipped);

    const [chosen] = ranking.best;
    if (chosen && attempts.length < settings.maxAttempts) {
      const othersRemain = usable.length > 1 && attempts.length + 1 < settings.maxAttempts;
      return this.call(chosen, needs.allowance !== undefined, othersRemain, now);
    }
    if (attempts.length === 0) return this.fail(nothingFits(skipped, needs.allowance, now));
    const [stillUsable, blocked] = screen(route, new Set(), needs, now);
    this.fail(allFailed(attempts, blocked, stillUsable.length > 0, now));
  }

  /** The money that was reserved here had gone to a call on another node. */
  private planAgain(): void {
    const { task, budgets } = this.setting;
    if (++this.timesOutbid > MOST_TIMES_OUTBID) return this.fail(OUTBID);
    Promise.resolve(budgets.refresh(task.caller)).then(
      () => this.tryNext(),
      (error: unknown) => this.fail(STOPPED, error),
    );
  }

  /** Sets the last resorts aside while there are others. Those that are short of money join `skipped`. */
  private shortlist(usable: Candidate[], skipped: Skipped[], { allowance }: Needs): Candidate[] {
    const { attempts } = this.recorder;
    let candidates = usable;
    if (allowance && usable.some(({ cramped }) => cramped) && usable.some(({ cramped }) => !cramped)) {
      for (const { target, cramped } of usable) if (cramped) skipped.push({ target, reason: 'over_budget' });
      candidates = usable.filter(({ cramped }) => !cramped);
    }
    if (attempts.length === 0) return candidates;
    if (attempts.length + 1 < this.setting.settings.maxAttempts) {
      // Only a retry at the same target can bear out the maximum that it named.
      const corrected = candidates.filter(({ target }) => this.namedLimits?.has(target));
      return corrected.length > 0 ? corrected : candidates;
    }
    // One provider's many keys must not use up the last attempt too.
    const untried = candidates.filter(({ target }) => !attempts.some((attempt) => wentTo(attempt, target)));
    return untried.length > 0 ? untried : candidates;
  }

  private call(chosen: Scored, budgeted: boolean, othersRemain: boolean, now: number): void {
    const { task, request, route, report, settings, budgets, observer } = this.setting;
    const { candidate } = chosen;
    const { target, size, price, maxTokens } = candidate;
    // A failover must not move the turn on, or the target after a failing one would get twice its share.
    if (this.recorder.attempts.length === 0 || route.strategy === 'fill-first') route.lastChosen = candidate.position;

    const worstCase = budgeted ? worstCaseOf(candidate) : undefined;
    const payment = { task: task.serial, owner: task.caller.id, provider: target.provider.id, model: target.model };
    const key = target.usableKey(size.likely, now, route.strategy === 'fill-first', this.refusedKeys) as KeyUse;
    const estimate = price?.estimate(size.likely, Math.min(target.typicalOutput, maxTokens ?? Infinity));
    const watched = request.onText !== undefined && !task.blocking;
    const plan: AttemptPlan = {
      candidate,
      request: {
        model: target.model,
        messages: size.messages,
        maxTokens,
        outputLimit: target.maxOutputTokens,
        temperature: this.options.temperature,
        // A whole answer is cheaper to read, but only a stream shows a silent provider in time to try another.
        stream: target.settings.streaming && (watched || othersRemain),
      },
      size,
      admission: new Admission(target, key, size.likely, now),
      reservation: budgets.reserve(task.caller, payment, report.account, worstCase?.cost ?? 0n),
      worstCase,
      timeouts: settings,
      watched,
      onText: request.onText,
      onEnd: (result) => {
        if (result.ending.type === 'aborted' && result.ending.error instanceof WriteConflict) {
          span?.end();
          return this.planAgain();
        }
        const record = this.recorder.attempt(chosen, plan, now, estimate, result);
        observer.ended(task, target, result, record, span);
        this.ended(target, key, result, record);
      },
    };
    const previous = this.recorder.attempts.at(-1);
    if (previous) observer.failedOver(task, previous, target);
    const span = observer.began(task, target, plan.request);
    this.attempt = new Attempt(plan);
    this.attempt.start();
  }

  private ended(target: Target, key: KeyUse, { ending, text, charge }: AttemptResult, record: AttemptRecord): void {
    if (ending.type === 'aborted') return this.fail(STOPPED, ending.error);
    if (ending.type === 'finished') {
      if (ending.reason === 'content_filter' && text === '') return this.fail(filtered(record));
      const named = this.namedLimits?.get(target);
      if (named?.trusted) target.learnOutputLimit(named.limit);
      const { provider, model } = record;
      this.conclude(undefined);
      return this.resolve({ text, finishReason: ending.reason, provider, model, usage: charge?.usage as Usage });
    }

    const { kind, provenKind, outputLimit } = ending.failure;
    const cause = describeAttempt(record);
    if (text !== '') return this.fail({ state: 'failed', message: `The answer broke off (${cause})` });
    if (kind === 'content_filtered') return this.fail(filtered(record));
    const capWasTooHigh = outputLimit !== undefined && outputLimit < (record.maxTokens ?? Infinity);
    if (kind === 'bad_request' && !capWasTooHigh) {
      return this.fail({ state: 'failed', message: `The provider refused the request (${cause})` });
    }
    if (ending.timedOut && !record.streamed) {
      return this.fail({
        state: 'failed',
        message: `The call timed out, and may have been billed, so it was not repeated (${cause})`,
      });
    }
    if (kind === 'context_too_long') this.outgrownWindow = Math.max(this.outgrownWindow, target.contextWindow ?? 0);
    // A fault of the key leaves the target open to its other keys.
    const keyFault = kind === 'bad_key' || kind === 'out_of_credit' || kind === 'rate_limited';
    // Such a key is not set aside, so it is for this request to avoid it.
    if (keyFault && provenKind) (this.refusedKeys ??= new Set()).add(key);
    const keysRemain = target.keys.length > 1 && target.keys.some((use) => !this.refusedKeys?.has(use));
    if (capWasTooHigh) (this.namedLimits ??= new Map()).set(target, { limit: outputLimit, trusted: !provenKind });
    else if (!(keyFault && keysRemain)) this.tried.add(target);
    this.tryNext();
  }

  private fail(failure: RouteFailure, error?: unknown): void {
    this.conclude(failure);
    this.reject(error ?? new SkillError(failure.message, failure.state));
  }

  private conclude(failure: RouteFailure | undefined): void {
    const { task, route, report, decisions, observer } = this.setting;
    this.stopWaiting?.();
    const decision = this.recorder.finish(route, this.options.role, !failure);
    decisions.save(task, decision);
    if (decision.attempts.length === 0 && !task.aborted) observer.foundNoTarget(task, decision);
    task.report(report.add(decision, this.recorder.cost, failure));
  }
}

/** Undefined for a free model, which needs no reservation. */
function worstCaseOf({ target, size, price, maxTokens }: Candidate): AttemptPlan['worstCase'] {
  if (!price || price.free || maxTokens === undefined) return undefined;
  const inputTokens = size.mostAt(target);
  return { inputTokens, outputTokens: maxTokens, cost: price.ceiling(inputTokens, maxTokens) };
}

function filtered(attempt: AttemptRecord): RouteFailure {
  return {
    state: 'rejected',
    message: `The provider's content filter refused the request (${describeAttempt(attempt)})`,
  };
}
