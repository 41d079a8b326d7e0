//! Choosing the centres of new meshes, once it is known how they are placed.

use std::collections::HashMap;

use glam::DVec3;

use super::{Scene, bounds::Bounds};

/// A world, and the bits of a transform in it.
pub(super) type Site = (u32, [u64; 12]);

impl Scene {
    /// Uploads the vertices that wait for a centre. Meshes that are placed alike in one world share one, so that the
    /// vertices which they have in common round alike, and no ray slips through a seam.
    pub(super) fn settle_meshes(&mut self) {
        if self.meshes.iter().all(|mesh| mesh.unsettled.is_none()) {
            return;
        }
        let mut sites: Vec<Option<Site>> = vec![None; self.meshes.len()];
        let mut extents: HashMap<Site, Bounds> = HashMap::new();
        for instance in &self.instances {
            let mesh = &self.meshes[instance.mesh];
            if mesh.unsettled.is_some() && sites[instance.mesh].is_none() {
                // Adding zero makes -0 equal to 0.
                let site = (instance.world, instance.transform.map(|value| (value + 0.0).to_bits()));
                sites[instance.mesh] = Some(site);
                extents.entry(site).and_modify(|extent| *extent = extent.join(mesh.bounds)).or_insert(mesh.bounds);
            }
        }
        for (site, extent) in extents {
            let earlier = self.site_centres.get(&site).copied().filter(|&centre| extent.is_near_enough(centre));
            self.site_centres.insert(site, earlier.unwrap_or_else(|| extent.centre()));
        }
        for (mesh, site) in self.meshes.iter_mut().zip(sites) {
            if let Some(positions) = mesh.unsettled.take() {
                let shared: Option<DVec3> = site.map(|site| self.site_centres[&site]);
                let shared = shared.filter(|&centre| mesh.bounds.is_near_enough(centre));
                mesh.centre = shared.unwrap_or_else(|| mesh.bounds.centre());
                mesh.write_vertices(self.context.gpu(), &positions);
            }
        }
    }
}
