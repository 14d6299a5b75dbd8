import js from '@eslint/js';

export default [
  js.configs.recommended,
  {
    rules: {
      // tsc checks names, and knows the browser's.
      'no-undef': 'off',
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
          property,
          message: "An agent's text must stay text: use dom.js.",
        })),
      ],
    },
  },
];
