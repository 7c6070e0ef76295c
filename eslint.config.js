import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['**/target/', 'examples/*/dist/'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'prefer-const': ['error', { destructuring: 'all' }] } },
  { files: ['www/**', 'host-web/js/**', 'cli/**', '**/web/**'], ignores: ['**/worker.js'], languageOptions: { globals: globals.browser } },
  { files: ['**/worker.js'], languageOptions: { globals: globals.worker } },
  // These run in more than one place: a test hands functions to its pages, and the harness has a runner for each engine.
  { files: ['tests/**', 'benches/**', 'tools/**'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
