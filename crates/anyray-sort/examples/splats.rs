//! Orders splats back to front: an argsort of depths, with a count that only the GPU knows, as after culling.

use anyray_sort::{Gpu, KeyType, Sort};
use wgpu::util::{BufferInitDescriptor, DeviceExt};

const CAPACITY: u32 = 100_000;
const VISIBLE: u32 = 60_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    pollster::block_on(run())
}

async fn run() -> Result<(), Box<dyn std::error::Error>> {
    // The application's own device. The sort needs no features, and uses higher limits where it finds them.
    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
    let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
    let (device, queue) = adapter.request_device(&descriptor).await?;
    // Keep this: it holds the compiled kernels and the scratch memory.
    let gpu = Gpu::baseline(&device, &queue);

    let storage = |contents: &[u8]| {
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
        device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    };
    let depths: Vec<f32> = (0..CAPACITY).map(|_| fastrand::f32() * 200.0 - 100.0).collect();
    let keys = storage(bytemuck::cast_slice(&depths));
    let visible = storage(bytemuck::bytes_of(&VISIBLE));
    let draw_order = storage(&vec![0; 4 * CAPACITY as usize]);

    let mut encoder = device.create_command_encoder(&Default::default());
    Sort::new(KeyType::F32, keys.slice(..), CAPACITY)
        .count_from(visible.slice(..))
        .descending()
        .argsort(draw_order.slice(..))
        .discard_keys()
        .record(&gpu, &mut encoder)?;
    // A render pass that draws in this order would follow here.
    queue.submit([encoder.finish()]);

    let order: Vec<u32> = gpu.read(&draw_order, ..4 * u64::from(VISIBLE)).await?;
    let drawn: Vec<f32> = order.iter().map(|&splat| depths[splat as usize]).collect();
    assert!(drawn.is_sorted_by(|far, near| far >= near));
    println!("{VISIBLE} splats, from depth {} to {}", drawn[0], drawn[drawn.len() - 1]);
    Ok(())
}
