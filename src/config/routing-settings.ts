import { plainToInstance, Transform } from 'class-transformer';
import { ValidateNested } from 'class-validator';
import { isJsonObject } from '../common/json.js';
import { MINUTE } from '../common/time-units.js';
import { integer, list, number, object, oneOf, Optional, Required, text } from '../common/validation.js';
import { Duration, identifier, Section, Unquoted } from './fields.js';

export const STRATEGIES = [
  'priority',
  'weighted',
  'round-robin',
  'fill-first',
  'least-used',
  'p2c',
  'cost-optimized',
  'auto',
] as const;

export type StrategyName = (typeof STRATEGIES)[number];

export const WEIGHT_PRESETS = ['balanced', 'ship-fast', 'cost-saver', 'quality-first', 'offline-friendly'] as const;
export type WeightPreset = (typeof WEIGHT_PRESETS)[number];

export class ComboTargetSettings {
  /** `provider/model` */
  @Required(text(300)) target!: string;
  @Unquoted() @Optional(number(0, 1e9)) weight = 1;
}

function toTargets(value: unknown): unknown {
  if (!Array.isArray(value)) return value;
  return value.map((item: unknown) =>
    plainToInstance(ComboTargetSettings, isJsonObject(item) ? item : { target: item }),
  );
}

export class ComboSettings {
  @Required(identifier) id!: string;
  @Optional(oneOf(STRATEGIES)) strategy: StrategyName = 'priority';
  /** For the `auto` strategy. Default: `routing.weights`. */
  @Optional(oneOf(WEIGHT_PRESETS)) weights?: WeightPreset;

  @Transform(({ value }) => toTargets(value))
  @Required({ ...list(1, 10_000, object), expected: 'a list of targets, each provider/model or {target, weight}' })
  @ValidateNested({ each: true })
  targets!: ComboTargetSettings[];
}

export class BreakerSettings {
  @Unquoted() @Optional(integer(1)) failures = 5;
  @Duration() pause = 30_000;
}

export class RoutingSettings {
  @Unquoted() @Optional(integer(1, 100)) maxAttempts = 4;
  @Duration() firstTokenTimeout = MINUTE;
  @Duration() stallTimeout = MINUTE;
  @Duration() answerTimeout = 10 * MINUTE;
  @Section(BreakerSettings) breaker = new BreakerSettings();
  @Optional(oneOf(WEIGHT_PRESETS)) weights: WeightPreset = 'balanced';
  /** The cap of a call under a budget, when neither `max_tokens` nor the model's `maxOutputTokens` gives one. */
  @Unquoted() @Optional(integer(1)) budgetedMaxTokens = 8192;
}
