mod limits;
mod literals;
mod outline;
mod syntax;
mod usage;
