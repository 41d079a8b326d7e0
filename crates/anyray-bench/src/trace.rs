//! Times the batch cast.

use anyhow::Result;
use anyray::{Cast, Outputs, Query};
use anyray_gpu::Gpu;

use crate::yardstick;

pub fn run(gpu: &Gpu, args: &yardstick::Args) -> Result<()> {
    yardstick::run(gpu, args, |context, tlas, set| {
        let outputs = Outputs { hits: Some(set.hits.slice(..)), ..Outputs::default() };
        let query = if set.any_hit { Query::Any(outputs) } else { Query::Closest(outputs) };
        let cast = Cast { rays: set.rays.slice(..), count: set.count, cull_mask: 0xff, query };
        Ok(Box::new(move |encoder| Ok(context.cast(encoder, tlas, &cast)?)))
    })
}
