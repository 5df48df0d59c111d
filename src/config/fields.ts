import { applyDecorators } from '@nestjs/common';
import { Transform, Type } from 'class-transformer';
import { ValidateNested } from 'class-validator';
import { DAY, MILLISECONDS } from '../common/time-units.js';
import { type Class, list, matching, object, Optional } from '../common/validation.js';

/** Node's timers fire at once when asked to wait longer. */
export const LONGEST_TIMER = 24 * DAY;

/** Milliseconds in a text such as `90s` or `1.5h`; NaN for anything else. */
export function parseDuration(value: unknown): number {
  const match = typeof value === 'string' ? /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/.exec(value.trim()) : null;
  return match ? Math.round(Number(match[1]) * MILLISECONDS[match[2] as keyof typeof MILLISECONDS]) : NaN;
}

export function Duration(longest = LONGEST_TIMER): PropertyDecorator {
  return applyDecorators(
    Transform(({ value }) => parseDuration(value)),
    Optional({
      test: (value) => typeof value === 'number' && value > 0 && value <= longest,
      expected: `a duration with a unit (ms, s, m, h or d), such as 30s, above zero and at most ${longest / DAY}d`,
    }),
  );
}

/** Reads a quoted number or boolean, which is also what a `${VARIABLE}` gives. */
export function Unquoted(): PropertyDecorator {
  return Transform(({ value }: { value: unknown }) => {
    if (typeof value !== 'string' || value.trim() === '') return value;
    if (value === 'true' || value === 'false') return value === 'true';
    return Number.isNaN(Number(value)) ? value : Number(value);
  });
}

export function Section(type: Class): PropertyDecorator {
  return applyDecorators(
    Type(() => type),
    Optional(object),
    ValidateNested(),
  );
}

export function Sections(type: Class): PropertyDecorator {
  return applyDecorators(
    Type(() => type),
    Optional(list(0, 10_000, object)),
    ValidateNested({ each: true }),
  );
}

export const identifier = matching(/^[\w.@-]{1,100}$/, 'a name of letters, digits and . _ @ -');

/** Whatever an HTTP header can carry as one token. */
export const credential = matching(
  /^[\x21-\x7e]{1,4096}$/,
  'text without spaces (put it in quotes if it is all digits)',
);
