# BNPmix's density of y given x at held-out rows, with its default prior.
# Arguments: the function, a CSV of x and y to fit, one to score, the seed.
arguments <- commandArgs(trailingOnly = TRUE)
fitted <- read.csv(arguments[2])
new <- read.csv(arguments[3])
mcmc <- list(niter = 2000, nburn = 1000, print_message = FALSE)
set.seed(as.integer(arguments[4]))
if (arguments[1] == "PYregression") {
  output <- list(grid_x = new$x, grid_y = new$y, out_type = "MEAN")
  density <- diag(drop(BNPmix::PYregression(fitted$y, fitted$x, mcmc, output = output)$density))
} else {
  output <- list(grid = new$y, out_type = "MEAN")
  by_group <- drop(BNPmix::DDPdensity(fitted$y, fitted$x, mcmc, output = output)$density)
  density <- by_group[cbind(seq_along(new$y), new$x)]
}
cat(density, sep = "\n")
