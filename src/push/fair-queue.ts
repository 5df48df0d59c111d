type Job = () => Promise<void>;

interface Lane {
  name: string;
  running: number;
  waiting: Set<Job>;
}

/** Runs a bounded number of jobs, overall and in each lane. Lanes take turns, so a long one holds up no other. */
export class FairQueue {
  private readonly lanes = new Map<string, Lane>();
  /** Those with a job waiting and room to run it, longest waiting first. */
  private readonly ready = new Set<Lane>();
  private running = 0;

  constructor(private readonly limits: { overall: number; perLane: number }) {}

  /** The job must not reject. */
  add(name: string, job: Job): void {
    const lane = this.lanes.get(name) ?? { name, running: 0, waiting: new Set() };
    this.lanes.set(name, lane);
    lane.waiting.add(job);
    this.review(lane);
    this.startJobs();
  }

  /** The same, and resolves when the job has run. */
  run(name: string, job: Job): Promise<void> {
    return new Promise((resolve) => this.add(name, () => job().then(resolve)));
  }

  private review(lane: Lane): void {
    if (lane.waiting.size > 0 && lane.running < this.limits.perLane) this.ready.add(lane);
    else if (lane.running === 0) this.lanes.delete(lane.name);
  }

  private startJobs(): void {
    for (const lane of this.ready) {
      if (this.running >= this.limits.overall) return;
      const job = lane.waiting.values().next().value as Job;
      lane.waiting.delete(job);
      lane.running++;
      this.running++;
      this.ready.delete(lane);
      this.review(lane);
      void job().finally(() => {
        lane.running--;
        this.running--;
        this.review(lane);
        this.startJobs();
      });
    }
  }
}
