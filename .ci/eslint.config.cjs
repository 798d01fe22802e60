const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  { languageOptions: { sourceType: "script", globals: globals.browser } },
  {
    // The page joins these files into one script. tsc checks the names that they share.
    files: ["src/cli/preview/page/script/*.js"],
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
  { files: ["**/*.cjs"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
];
