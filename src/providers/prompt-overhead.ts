/** A bill that no other bears out must pass by itself: it may be what keeps every budgeted call from being made. */
const LONE_BILL_COUNTS_FOR = 10 * 60_000;

/** The tokens that a provider adds to every prompt, as far as its bills show them. */
export class PromptOverhead {
  /** Shown by two bills. */
  private confirmed: number;
  /** Shown by one. */
  private peak = 0;
  private peakUntil = 0;

  constructor(private readonly least: number) {
    this.confirmed = least;
  }

  get tokens(): number {
    return this.peak > this.confirmed && Date.now() < this.peakUntil ? this.peak : this.confirmed;
  }

  /** The overhead in this bill was at least `unexplained`, and at most all that was `billed`. */
  hear(billed: number, unexplained: number): void {
    this.confirmed = Math.max(this.least, halfwayDownTo(billed, this.confirmed), Math.min(unexplained, this.peak));
    this.peak = halfwayDownTo(billed, this.peak);
    if (unexplained <= this.tokens) return;
    this.peak = unexplained;
    this.peakUntil = Date.now() + LONE_BILL_COUNTS_FOR;
  }
}

/** Not all the way, because the low bill may be the odd one. */
function halfwayDownTo(floor: number, tokens: number): number {
  return Math.min(tokens, Math.floor((tokens + floor) / 2));
}
