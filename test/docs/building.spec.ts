import { follow } from './reader.js';
import { EXTENDING } from './walks/extending.js';
import { OPERATING } from './walks/operating.js';

// Apart from using.spec.ts, so that two workers share the walks.
[...EXTENDING, ...OPERATING].forEach(follow);
