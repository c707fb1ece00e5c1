import js from "@eslint/js";
import globals from "globals";

const markupFromText = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  { ignores: ["vendor"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...markupFromText.map((property) => ({ property }))],
    },
  },
];
