import { usdBudget } from '../../common/money.js';
import { integer, Optional } from '../../common/validation.js';
import { HOPS } from '../../skills/child.js';

export class AgentOptions {
  /** USD for the whole task. */
  @Optional(usdBudget) budget?: number;
  /** A caller that sets it can only bring the limit nearer. */
  @Optional(integer(0)) [HOPS] = 0;
}
