//! Round trips from host memory to the GPU and back, several of which can be under way at once.

use futures_channel::oneshot;
use wgpu::{Buffer, BufferAsyncError, BufferUsages, MapMode, WriteOnly};

use crate::{Error, Gpu, gpu::lock};

/// Pairs of buffers past this many are freed when their trips end. It covers a few threads that each keep three going.
const MAX_IDLE_PAIRS: usize = 12;
/// Kernels use mapped memory up to this size where it lies, if the device lets them, which saves a copy and its barriers.
const MAX_DIRECT_BYTES: u64 = 1 << 18;
/// A small trip is polled this often before the thread sleeps, since waking it takes a third as long as the trip.
const EAGER_POLLS: u32 = 2000;
const MIN_BYTES: u64 = 1 << 16;

/// Memory that the host can map. Between trips `up` is mapped and `down` is not.
#[derive(Debug)]
pub(crate) struct Pair {
    up: Buffer,
    down: Buffer,
}

/// Submitted work whose results are on their way to the host.
#[derive(Debug)]
#[must_use = "the results come only through `Trip::read`"]
pub struct Trip {
    gpu: Gpu,
    pair: Pair,
    down_bytes: u64,
    submission: Option<wgpu::SubmissionIndex>,
    mappings: [oneshot::Receiver<Result<(), BufferAsyncError>>; 2],
}

impl Gpu {
    /// Submits a round trip without waiting. `fill` writes the input, and `record` adds work that reads it from the start
    /// of one storage buffer and writes the output to the start of another. Both sizes are multiples of 16 above zero.
    /// A steady stream of trips allocates no buffers.
    pub fn start_trip<E: From<Error>>(
        &self,
        [up_bytes, down_bytes]: [u64; 2],
        fill: impl FnOnce(WriteOnly<'_, [u8]>) -> Result<(), E>,
        record: impl FnOnce(&mut wgpu::CommandEncoder, [&Buffer; 2]) -> Result<(), E>,
    ) -> Result<Trip, E> {
        self.check()?;
        let stand_in = |what, bytes| {
            let is_direct = self.can_map_storage() && bytes <= MAX_DIRECT_BYTES;
            if is_direct { Ok(None) } else { self.scratch(what, bytes).map(Some) }
        };
        let (input, output) = (stand_in("a trip's input", up_bytes)?, stand_in("a trip's output", down_bytes)?);
        let pair = self.pair(up_bytes, down_bytes)?;
        fill(pair.up.get_mapped_range_mut(..up_bytes).map_err(Error::device)?.slice(..))?;
        pair.up.unmap();

        let mut encoder = self.device().create_command_encoder(&Default::default());
        if let Some(input) = &input {
            encoder.copy_buffer_to_buffer(&pair.up, 0, input, 0, up_bytes);
        }
        record(&mut encoder, [input.as_ref().unwrap_or(&pair.up), output.as_ref().unwrap_or(&pair.down)])?;
        if let Some(output) = &output {
            encoder.copy_buffer_to_buffer(output, 0, &pair.down, 0, down_bytes);
        }
        let submission = self.queue().submit([encoder.finish()]);
        let mappings = [(pair.up.slice(..), MapMode::Write), (pair.down.slice(..down_bytes), MapMode::Read)];
        let mappings = mappings.map(|(slice, mode)| {
            let (done, wait) = oneshot::channel();
            slice.map_async(mode, move |result| _ = done.send(result));
            wait
        });
        Ok(Trip { gpu: self.clone(), pair, down_bytes, submission, mappings })
    }

    fn can_map_storage(&self) -> bool {
        self.device().features().contains(wgpu::Features::MAPPABLE_PRIMARY_BUFFERS)
    }

    fn pair(&self, up_bytes: u64, down_bytes: u64) -> Result<Pair, Error> {
        let (up, down) = lock(&self.shared.idle_pairs).pop().map(|Pair { up, down }| (up, down)).unzip();
        let at_least = |idle: Option<Buffer>, bytes: u64, usage: BufferUsages| {
            idle.filter(|buffer| buffer.size() >= bytes).unwrap_or_else(|| {
                // Rounding up to a quarter of a power of two keeps a slowly rising demand from allocating every time.
                let size = bytes.next_multiple_of((bytes.next_power_of_two() / 4).max(MIN_BYTES));
                self.device().create_buffer(&wgpu::BufferDescriptor {
                    label: Some("staging"),
                    size: size.min(self.max_binding_bytes()),
                    usage: if self.can_map_storage() { usage | BufferUsages::STORAGE } else { usage },
                    mapped_at_creation: usage.contains(BufferUsages::MAP_WRITE),
                })
            })
        };
        let up = at_least(up, up_bytes, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
        let down = at_least(down, down_bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        self.check().map(|()| Pair { up, down })
    }
}

impl Trip {
    /// Waits for this trip, but for none that started later, and shows `take` its output.
    pub async fn read<T>(self, take: impl FnOnce(&[u8]) -> T) -> Result<T, Error> {
        let Self { gpu, pair, down_bytes, submission, mappings } = self;
        let mut polls = 0..if down_bytes <= MAX_DIRECT_BYTES && !gpu.is_software() { EAGER_POLLS } else { 0 };
        for mut mapping in mappings {
            let mapped = loop {
                match mapping.try_recv() {
                    Ok(Some(mapped)) => break mapped,
                    Ok(None) if polls.next().is_some() => _ = gpu.device().poll(wgpu::PollType::Poll),
                    _ => break gpu.wait_for(submission.clone(), mapping).await?,
                }
            };
            gpu.check()?;
            mapped.map_err(Error::device)?;
        }
        let taken = take(&pair.down.get_mapped_range(..down_bytes).map_err(Error::device)?);
        pair.down.unmap();
        let mut idle = lock(&gpu.shared.idle_pairs);
        if idle.len() < MAX_IDLE_PAIRS {
            idle.push(pair);
        }
        Ok(taken)
    }
}
