// Prints Khronos's verdict on a .glb as JSON.
const bytes = new Uint8Array(require("fs").readFileSync(process.argv[2]));
require("gltf-validator")
  .validateBytes(bytes, { maxIssues: 50 })
  .then((report) => console.log(JSON.stringify(report.issues)));
