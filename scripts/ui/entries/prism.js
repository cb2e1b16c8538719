import Prism from "prismjs/components/prism-core.js";
import "prismjs/components/prism-bash.js";
import "prismjs/components/prism-json.js";
import "prismjs/components/prism-python.js";
import "prismjs/components/prism-yaml.js";

Prism.manual = true;
export const tokenize = (text, language) => Prism.tokenize(text, Prism.languages[language]);
