// node predict.js HOST:PORT SEQUENCE
// node predict.js HOST:PORT ALIGNMENT_FILE
// Prints the ten best contacts. It needs only the protos.
import fs from "node:fs";
import path from "node:path";
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";

const [address, input] = process.argv.slice(2);
const protos = loader.loadSync("contactfold/v1/gateway.proto", {
  includeDirs: [path.join(import.meta.dirname, "../../protos")],
});
const { GatewayService } = grpc.loadPackageDefinition(protos).contactfold.v1;
const call = new GatewayService(address, grpc.credentials.createInsecure()).predict();

call.on("data", ({ ranking }) => {
  for (const { i, j, score } of ranking?.contacts ?? []) console.log(i, j, score);
});
call.on("error", ({ details }) => {
  console.error(details);
  process.exitCode = 1;
});

if (fs.existsSync(input)) {
  call.write({ options: { method: "METHOD_GREMLIN" }, view: { top: 10 } });
  fs.createReadStream(input)
    .on("data", (alignmentFile) => call.write({ input: { alignmentFile } }))
    .on("end", () => call.end());
} else {
  call.write({ input: { sequence: input }, view: { top: 10 } });
  call.end();
}
