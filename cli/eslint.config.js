import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    rules: {
      curly: "error",
      eqeqeq: "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      // Names and sentences stay text.
      "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "outerHTML" }, { property: "insertAdjacentHTML" }],
    },
  },
  { files: ["src/main/web/*.js"], languageOptions: { globals: { ...globals.browser, d3: "readonly", uPlot: "readonly" } } },
  // Some of the tests' functions run in the page.
  { files: ["src/test/web/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
