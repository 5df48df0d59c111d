import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

/** The architecture: a folder imports only from the folders before it. */
const folders = [
  ...['common', 'config', 'database', 'telemetry', 'cluster'],
  ...['auth', 'skills', 'providers', 'spend'],
  ...['tasks', 'routing', 'status'],
  ...['streaming', 'agent-card', 'push'],
  ...['builtin-skills', 'delegation'],
  ...['rpc', 'admin', 'operations', 'mcp', 'console'],
];
const outermost = [
  'cli/',
  'testing/',
  'signalbox\\.module\\.js',
  'server\\.js',
  'embedding\\.js',
  'entities\\.js',
  'index\\.js',
  'main\\.js',
];

const importOrder = folders.map((folder, index) => {
  const later = [...folders.slice(index + 1).map((name) => `${name}/`), ...outermost];
  return {
    files: [`src/${folder}/**/*.ts`],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          paths: [{ name: '@nestjs/common', importNames: ['forwardRef', 'Scope'] }],
          patterns: [
            {
              regex: `^(\\.\\./)+(${later.join('|')})`,
              message: `${folder}/ may import only from the folders listed before it in eslint.config.js.`,
            },
          ],
        },
      ],
    },
  };
});

export default defineConfig(
  { ignores: ['dist', 'coverage'] },
  js.configs.recommended,
  {
    files: ['**/*.{ts,tsx}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      // `return this.fail(…)` is how a function of callbacks ends a branch.
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/no-meaningless-void-operator': 'off',
      // Settings and options are classes only to carry their validators.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  ...importOrder,
  {
    // Tests carry no type annotations, so the rules against implicit `any` do not apply to them.
    files: ['test/**/*.ts'],
    rules: Object.fromEntries(
      [
        'no-explicit-any',
        'no-non-null-assertion',
        'no-unnecessary-condition',
        'no-unsafe-argument',
        'no-unsafe-assignment',
        'no-unsafe-call',
        'no-unsafe-member-access',
        'no-unsafe-return',
        'require-await',
        'restrict-plus-operands',
        'restrict-template-expressions',
      ].map((rule) => [`@typescript-eslint/${rule}`, 'off']),
    ),
  },
);
