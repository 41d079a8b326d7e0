// Writing whole records to the heap.

alias Record = array<vec4u, 4>;

fn store_record(address: u32, record: Record) {
    anyray_heap_store(address, 0u, record[0]);
    anyray_heap_store(address, 1u, record[1]);
    anyray_heap_store(address, 2u, record[2]);
    anyray_heap_store(address, 3u, record[3]);
}
