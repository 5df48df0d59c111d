import { setFlagsFromString } from 'node:v8';

/** For a process that is ours alone. An application that embeds Signalbox keeps its own settings. */
export function tuneRuntime(): void {
  // Under load many tasks outlive a minor collection, from which V8 concludes that all do. It then allocates them in
  // the old generation, where dead ones keep their text alive until a full collection.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // A minor collection costs by the tasks in flight, so it should wait until the young generation is really full.
  setFlagsFromString('--no-minor-gc-task');
  // A task passes through many small functions, of which V8's usual budget inlines too few.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=3000');
}
