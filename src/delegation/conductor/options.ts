import { matching, Optional, Required, text } from '../../common/validation.js';
import { Section } from '../../config/fields.js';

/** A runner hands these to git, which would take a leading dash for an option. */
const gitArgument = (noun: string) =>
  matching(/^[^\s-]\S{0,2047}$/, `${noun} of up to 2048 characters, with no space or leading dash`);

class Repository {
  @Required(gitArgument('a git URL')) url!: string;
  @Optional(gitArgument('a git ref')) base_ref = 'main';
}

class JobOptions {
  @Section(Repository) repo?: Repository;
  @Optional(text(100)) mode = 'solo';
  @Optional(text(100)) cli?: string;
  @Optional(text(300)) model?: string;
}

export class ConductorOptions {
  @Section(JobOptions) conductor?: JobOptions;
}
