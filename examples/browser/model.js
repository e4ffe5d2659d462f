// Calls a module from `qnn-compile -o NAME.wasm`, in a browser or in Node.js.

const PAGE_BYTES = 65536, ARENA_ALIGNMENT = 128;

export async function load(bytes) {
  const {module, instance: {exports}} = await WebAssembly.instantiate(bytes);
  const [section] = WebAssembly.Module.customSections(module, "qnn.model");
  const {name, inputs, outputs} = JSON.parse(new TextDecoder().decode(section));

  // All memory from __heap_base on is ours.
  let end = exports.__heap_base.value;
  function allocate(size) {
    const start = Math.ceil(end / ARENA_ALIGNMENT) * ARENA_ALIGNMENT;
    end = start + size;
    return start;
  }
  const tensors = [...inputs, ...outputs];
  const arena = allocate(exports[`${name}_arena_size`]());
  const addresses = tensors.map(tensor => allocate(tensor.bytes));
  const table = allocate(4 * tensors.length);
  exports.memory.grow(Math.ceil((end - exports.memory.buffer.byteLength) / PAGE_BYTES));

  const {buffer} = exports.memory;
  new Uint32Array(buffer, table).set(addresses);
  tensors.forEach((tensor, i) => tensor.data = new Int8Array(buffer, addresses[i], tensor.bytes));
  exports[`${name}_init`](arena);
  function run() {
    const status = exports[`${name}_run`](arena, table, table + 4 * inputs.length, 0);
    if (status !== 0) throw new Error(`the model gave status ${status}`);
  }
  return {inputs, outputs, run};
}
