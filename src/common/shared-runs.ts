/** Runs `work` for many callers at a time. Each is served by a run that began after it asked. */
export class SharedRuns<Item = void, Result = void> {
  private current: Promise<unknown> = Promise.resolve();
  private next: { items: Item[]; result: Promise<Result> } | undefined;

  constructor(private readonly work: (items: Item[]) => Promise<Result>) {}

  run(item: Item): Promise<Result> {
    if (!this.next) {
      const items: Item[] = [];
      const result = this.current.then(() => {
        this.next = undefined;
        return this.work(items);
      });
      this.next = { items, result };
      this.current = result.catch(() => undefined);
    }
    this.next.items.push(item);
    return this.next.result;
  }
}
