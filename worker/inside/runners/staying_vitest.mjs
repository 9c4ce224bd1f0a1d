// A reporter that reports nothing: it is how Vitest shows itself to staying.cjs.
import staying from "./staying.cjs";

// Without isolation, a worker would keep the last version's modules.
function isolates({ config }) {
  return [config, ...Object.values(config.poolOptions ?? {})].every((options) => options?.isolate !== false);
}

// A Vitest that cannot stay ends as usual, and is started again.
export default class StayingVitest {
  onInit(vitest) {
    if (!vitest.invalidateFile || !vitest.runFiles || !vitest.projects.every(isolates)) return;
    const runFiles = vitest.runFiles.bind(vitest);
    vitest.runFiles = (...given) =>
      staying.forEachVersion(() => {
        vitest.invalidateFile(process.env.HORNET_SCREEN_FILE);
        return runFiles(...given);
      });
  }
}
