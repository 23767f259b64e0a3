// Fills npm's cache with the packages of package-lock.json. npm itself never sees the checkout, so
// neither its .npmrc nor a path in its lockfile has a say in what is written, or where.
const { spawnSync } = require("child_process");
const fs = require("fs");
const os = require("os");

const namePattern = /^(@\w[\w.-]*\/)?\w[\w.-]*$/;
const versionPattern = /^\d+\.\d+\.\d+[\w.+-]*$/;
const tarballPattern = /^https?:\/\/[^\s#?]+\/-\/[^\s#?]+\.tgz$/;
const batch = 200;

function suits(wanted, actual) {
  const list = [].concat(wanted || []);
  const allowed = list.filter((item) => !item.startsWith("!"));
  return !list.includes("!" + actual) && (allowed.length === 0 || allowed.includes(actual));
}

// Only a registry's package has a spec: a directory, a file or a repository has none.
function specOf(path, entry) {
  if (entry.link || entry.inBundle || !suits(entry.os, process.platform) || !suits(entry.cpu, process.arch)) {
    return null;
  }
  if (entry.resolved) {
    return tarballPattern.test(entry.resolved) ? String(entry.resolved) : null;
  }
  const name = entry.name || path.split("node_modules/").pop();
  const isExact = namePattern.test(name) && versionPattern.test(entry.version);
  const looksLikeAFile = /\.(tgz|tar|gz)$/i.test(entry.version);
  return path.includes("node_modules/") && isExact && !looksLikeAFile ? `${name}@${entry.version}` : null;
}

// The cache names a reply by its URL, so the checkout may say which registry to ask.
function registryFlags() {
  const settings = fs.existsSync(".npmrc") ? fs.readFileSync(".npmrc", "utf8") : "";
  const lines = settings.matchAll(/^\s*((?:@[\w.-]+:)?registry)\s*=\s*(https?:\/\/[^\s$]+)\s*$/gm);
  const hostSaysWhich = process.env.npm_config_registry || process.env.NPM_CONFIG_REGISTRY;
  return [...lines].filter(([, key]) => key !== "registry" || !hostSaysWhich).map(([, key, url]) => `--${key}=${url}`);
}

const lock = JSON.parse(fs.readFileSync("package-lock.json", "utf8").trim());
const entries = Object.entries(lock.packages || {});
const specs = [...new Set(entries.map(([path, entry]) => specOf(path, entry)).filter(Boolean))];
const flags = ["--git=false", "--prefer-offline", "--fetch-retries=0", "--no-update-notifier", ...registryFlags()];
// npm 12 takes a tarball's URL only if told to. A version that lacks the setting may refuse it as a flag.
const env = { ...process.env, npm_config_allow_remote: "all" };

for (let at = 0; at < specs.length; at += batch) {
  const words = ["cache", "add", ...flags, "--prefix", os.homedir(), ...specs.slice(at, at + batch)];
  if (spawnSync("npm", words, { cwd: os.homedir(), env, stdio: "inherit" }).status !== 0) {
    process.exit(1);
  }
}
console.log(`npm's cache has the lockfile's ${specs.length} packages`);
