import { Injectable } from '@nestjs/common';
import { Histogram } from '../common/histogram.js';

/** Models beyond this many are counted together, under `OTHER_MODEL`. */
const MAX_MODELS = 200;
const OTHER_MODEL = 'other';

/** Counts by a name from a fixed set. */
export class Tally {
  readonly counts: Record<string, number> = {};

  add(name: string): void {
    this.counts[name] = (this.counts[name] ?? 0) + 1;
  }
}

class SkillFigures {
  readonly states = new Tally();
  readonly duration = new Histogram();
}

export class ModelFigures {
  readonly outcomes = new Tally();
  readonly duration = new Histogram();
  readonly firstToken = new Histogram();
  inputTokens = 0;
  outputTokens = 0;
  usd = 0;

  constructor(
    readonly provider: string,
    readonly model: string,
  ) {}
}

/** What has happened since the start, in plain fields. Labels are made only when the metrics are read. */
@Injectable()
export class Figures {
  readonly skills = new Map<string, SkillFigures>();
  /** By `provider/model`. */
  readonly models = new Map<string, ModelFigures>();
  readonly refusals = new Tally();
  runningTasks = 0;
  grpcStreams = 0;

  ofSkill(id: string): SkillFigures {
    let figures = this.skills.get(id);
    if (!figures) this.skills.set(id, (figures = new SkillFigures()));
    return figures;
  }

  /** Leave out a model whose name only a caller has vouched for. */
  ofModel(provider: string, knownModel: string | undefined): ModelFigures {
    const model = knownModel !== undefined && this.models.size < MAX_MODELS ? knownModel : OTHER_MODEL;
    const id = `${provider}/${model}`;
    let figures = this.models.get(id);
    if (!figures) this.models.set(id, (figures = new ModelFigures(provider, model)));
    return figures;
  }
}
