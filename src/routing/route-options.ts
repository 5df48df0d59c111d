import { usdBudget } from '../common/money.js';
import { integer, number, Optional, text } from '../common/validation.js';

/** How a caller steers the router. Extend it in a skill's options to offer the same. */
export class RouteOptions {
  /** `auto`, `provider/model`, a bare model id or a combo id. */
  @Optional(text(300)) model?: string;
  @Optional(text(100)) combo?: string;
  /** USD for the whole task. 0 allows only free models. */
  @Optional(usdBudget) budget?: number;
  @Optional(integer(1, 10_000_000)) max_tokens?: number;
  @Optional(number(0, 2)) temperature?: number;
  /** The kind of work. `auto` favours models that are tagged with it. */
  @Optional(text(100)) role?: string;
}
