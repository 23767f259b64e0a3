
// tape: its TAP has the results, but no trace of a focus.

const adaptedTapes = new WeakSet();

adapters.push((request, loaded) => {
  const isResults = request === './lib/results' && typeof loaded === 'function' && loaded.prototype.only;
  if (!isResults || adaptedTapes.has(loaded) || startedByATest()) return loaded;
  adaptedTapes.add(loaded);
  const { only } = loaded.prototype;
  loaded.prototype.only = function (test) {
    const file = ownFileIn(new Error().stack);
    if (this.tests.length > 1) {
      noteFocus(file);
    } else {
      this.once('_push', () => noteFocus(file));
    }
    return only.call(this, test);
  };
  return loaded;
});
