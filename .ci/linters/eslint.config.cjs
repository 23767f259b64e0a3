const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  js.configs.recommended,
  {
    // Hooks and step scripts run under whatever node a checkout uses, so newer syntax is an error.
    languageOptions: { ecmaVersion: 2018, globals: { ...globals.node, globalThis: 'readonly' } },
    rules: {
      eqeqeq: 'error',
      'max-len': ['error', 120],
      // Before ES2019, a catch must name what it catches.
      'no-unused-vars': ['error', { caughtErrors: 'none' }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' } },
];
