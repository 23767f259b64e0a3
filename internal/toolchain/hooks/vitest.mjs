export default globalThis[Symbol.for('fornax.vitest')];
