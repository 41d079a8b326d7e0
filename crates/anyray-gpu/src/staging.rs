//! Round trips from host memory to the GPU and back, several of which can be under way at once.

use futures_channel::oneshot;
use wgpu::{Buffer, BufferAsyncError, BufferUsages, MapMode, WriteOnly};

use crate::{Error, Gpu, gpu::lock};

/// Pairs of buffers past this many are freed when their trips end. It covers a few threads that each keep three going.
const MAX_IDLE_PAIRS: usize = 12;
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
    /// Submits a round trip without waiting: `fill` writes the bytes that are copied to `input`, `record` adds the
    /// work, and `output` is copied back. Neither slice may be empty. A steady stream of trips allocates no buffers.
    pub fn start_trip<E: From<Error>>(
        &self,
        input: wgpu::BufferSlice<'_>,
        output: wgpu::BufferSlice<'_>,
        fill: impl FnOnce(WriteOnly<'_, [u8]>) -> Result<(), E>,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<(), E>,
    ) -> Result<Trip, E> {
        self.check()?;
        let (up_bytes, down_bytes) = (input.size(), output.size());
        let pair = self.pair(up_bytes, down_bytes)?;
        fill(pair.up.get_mapped_range_mut(..up_bytes).map_err(Error::device)?.slice(..))?;
        pair.up.unmap();

        let mut encoder = self.device().create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&pair.up, 0, input.buffer(), input.offset(), up_bytes);
        record(&mut encoder)?;
        encoder.copy_buffer_to_buffer(output.buffer(), output.offset(), &pair.down, 0, down_bytes);
        let submission = self.queue().submit([encoder.finish()]);
        let mappings = [(pair.up.slice(..), MapMode::Write), (pair.down.slice(..down_bytes), MapMode::Read)];
        let mappings = mappings.map(|(slice, mode)| {
            let (done, wait) = oneshot::channel();
            slice.map_async(mode, move |result| _ = done.send(result));
            wait
        });
        Ok(Trip { gpu: self.clone(), pair, down_bytes, submission, mappings })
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
                    usage,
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
        for mapping in mappings {
            gpu.wait_for(submission.clone(), mapping).await?.map_err(Error::device)?;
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
