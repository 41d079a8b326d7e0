//! GPU timestamps around a piece of work, or around each of its dispatches.

use crate::{Error, Gpu, gpu::lock};

/// The most dispatches that a profile times; wgpu allows twice as many queries in a set.
const MAX_STAGES: u32 = wgpu::QUERY_SET_MAX_QUERIES / 2;

/// How long one dispatch took.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StageTime {
    /// The name of its shader's main module.
    pub name: &'static str,
    /// Its GPU time.
    pub milliseconds: f64,
}

/// The profile that is being recorded.
#[derive(Debug)]
pub(crate) struct Stages {
    queries: wgpu::QuerySet,
    names: Vec<&'static str>,
}

impl Gpu {
    /// Runs what `record` records, and returns its GPU time in milliseconds.
    pub async fn time<E: From<Error>>(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<(), E>,
    ) -> Result<f64, E> {
        let queries = self.timestamp_queries(2)?;
        self.submit(|encoder| between_timestamps(encoder, &queries, 0, record))?;
        Ok(self.intervals(&queries, 1).await?[0])
    }

    /// [`Self::time`] for up to 2,048 runs in one submission, so that the GPU never waits for the host between them.
    ///
    /// What `prepare` records before each run, given the run's index, is not timed.
    pub async fn time_runs<E: From<Error>>(
        &self,
        runs: u32,
        mut prepare: impl FnMut(&mut wgpu::CommandEncoder, u32),
        mut record: impl FnMut(&mut wgpu::CommandEncoder) -> Result<(), E>,
    ) -> Result<Vec<f64>, E> {
        let queries = self.timestamp_queries(2 * runs)?;
        self.submit(|encoder| {
            (0..runs).try_for_each(|run| {
                prepare(encoder, run);
                between_timestamps(encoder, &queries, run, &mut record)
            })
        })?;
        Ok(self.intervals(&queries, runs).await?)
    }

    /// Runs what `record` records, and returns the GPU time of each dispatch of its plans, up to the first 2,048.
    ///
    /// Timing a dispatch slows it by a few microseconds. No other thread may record plans meanwhile.
    pub async fn profile<E: From<Error>>(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<(), E>,
    ) -> Result<Vec<StageTime>, E> {
        let queries = self.timestamp_queries(2 * MAX_STAGES)?;
        *lock(&self.shared.stages) = Some(Stages { queries: queries.clone(), names: Vec::new() });
        let recorded = self.submit(record);
        let names = lock(&self.shared.stages).take().map(|stages| stages.names).unwrap_or_default();
        recorded?;
        let intervals = self.intervals(&queries, names.len() as u32).await?;
        Ok(names.into_iter().zip(intervals).map(|(name, milliseconds)| StageTime { name, milliseconds }).collect())
    }

    /// Begins a compute pass, which is timed if a profile is being recorded.
    pub(crate) fn begin_stage<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        name: &'static str,
    ) -> wgpu::ComputePass<'a> {
        let mut stages = lock(&self.shared.stages);
        let timestamps = stages.as_mut().filter(|stages| stages.names.len() < MAX_STAGES as usize).map(|stages| {
            let first = 2 * stages.names.len() as u32;
            stages.names.push(name);
            (&stages.queries, Some(first), Some(first + 1))
        });
        begin_pass(encoder, name, timestamps)
    }

    fn timestamp_queries(&self, count: u32) -> Result<wgpu::QuerySet, Error> {
        if !self.device().features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Err(Error::NoTimestamps);
        }
        let descriptor = wgpu::QuerySetDescriptor { label: Some("timestamps"), ty: wgpu::QueryType::Timestamp, count };
        Ok(self.device().create_query_set(&descriptor))
    }

    /// The milliseconds between the two timestamps of each of the first `count` pairs.
    async fn intervals(&self, queries: &wgpu::QuerySet, count: u32) -> Result<Vec<f64>, Error> {
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let resolved = self.create_buffer("timestamps", u64::from(count) * 16, usage);
        self.submit(|encoder| encoder.resolve_query_set(queries, 0..2 * count, &resolved, 0));
        let milliseconds_per_tick = f64::from(self.queue().get_timestamp_period()) * 1e-6;
        let pairs = self.read::<[u64; 2]>(&resolved, ..).await?;
        Ok(pairs.iter().map(|[start, stop]| stop.saturating_sub(*start) as f64 * milliseconds_per_tick).collect())
    }
}

/// Records between the two timestamps of a pair.
fn between_timestamps<E>(
    encoder: &mut wgpu::CommandEncoder,
    queries: &wgpu::QuerySet,
    pair: u32,
    record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<(), E>,
) -> Result<(), E> {
    begin_pass(encoder, "start", Some((queries, Some(2 * pair), None)));
    record(encoder)?;
    begin_pass(encoder, "stop", Some((queries, None, Some(2 * pair + 1))));
    Ok(())
}

fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    timestamps: Option<(&wgpu::QuerySet, Option<u32>, Option<u32>)>,
) -> wgpu::ComputePass<'a> {
    let timestamp_writes = timestamps.map(|(query_set, start, stop)| wgpu::ComputePassTimestampWrites {
        query_set,
        beginning_of_pass_write_index: start,
        end_of_pass_write_index: stop,
    });
    encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some(label), timestamp_writes })
}
