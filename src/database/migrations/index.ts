import { Access1798848005000 } from './access.js';
import { Audit1798848004000 } from './audit.js';
import { Cluster1798848006000 } from './cluster.js';
import { Conductor1798848007000 } from './conductor.js';
import { Delegation1798848008000 } from './delegation.js';
import { Mcp1798848008500 } from './mcp.js';
import { Push1798848002500 } from './push.js';
import { Routing1798848001000 } from './routing.js';
import { Tasks1798848000000 } from './tasks.js';

export const MIGRATIONS = [
  Tasks1798848000000,
  Routing1798848001000,
  Push1798848002500,
  Audit1798848004000,
  Access1798848005000,
  Cluster1798848006000,
  Conductor1798848007000,
  Delegation1798848008000,
  Mcp1798848008500,
];
