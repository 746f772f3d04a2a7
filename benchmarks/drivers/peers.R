# The R peers: Rscript peers.R PACKAGE MODEL FOLDER. It replies as __main__.py does.
arguments <- commandArgs(trailingOnly = TRUE)
suppressPackageStartupMessages(library(arguments[1], character.only = TRUE))
setwd(arguments[3])
answers <- as.matrix(read.csv("wide.csv", colClasses = "integer"))
if (arguments[2] == "DINA") q <- as.matrix(read.csv("q.csv"))

mirt_items <- function(fit) {
  items <- coef(fit, IRTpars = TRUE, simplify = TRUE)$items
  data.frame(a = items[, "a"], b = items[, "b"], c = items[, "g"])
}
mirt_points <- function(itemtype) list(
  run = function() mirt(answers, 1, itemtype, SE = TRUE, verbose = FALSE),
  table = function(fit) coef(fit, IRTpars = TRUE, simplify = TRUE)$items
)
mirt_dif <- function() {
  group <- factor(read.csv("groups.csv")$group)
  shared <- c("slopes", "intercepts", "free_means", "free_var")
  fit <- multipleGroup(answers, 1, group, invariance = shared, verbose = FALSE)
  DIF(fit, c("a1", "d"), scheme = "drop", p.adjust = "fdr", verbose = FALSE)
}
tam_steps <- function(fit) {
  a <- fit$B[, 2, 1]
  steps <- (fit$AXsi[, 1:3] - fit$AXsi[, 2:4]) / a
  data.frame(a = a, b1 = steps[, 1], b2 = steps[, 2], b3 = steps[, 3])
}
priors <- gsub("ALL", paste0("1-", ncol(answers)), "F = ALL
  PRIOR = (ALL, a1, lnorm, 0, 0.5), (ALL, d, norm, 0, 2), (ALL, g, expbeta, 5, 17)")

task <- switch(paste(arguments[1], arguments[2]),
  "mirt 2PL" = list(
    run = function() mirt(answers, 1, "2PL", SE = TRUE, verbose = FALSE),
    table = mirt_items
  ),
  "mirt 3PL" = list(
    run = function() mirt(answers, mirt.model(priors), "3PL", SE = TRUE, verbose = FALSE),
    table = mirt_items
  ),
  "mirt GPCM" = mirt_points("gpcm"),
  "mirt graded" = mirt_points("graded"),
  "mirt DIF" = list(run = mirt_dif, table = function(test) data.frame(flagged = test$adj_p < 0.05)),
  "TAM GPCM" = list(
    run = function() tam.mml.2pl(answers, irtmodel = "GPCM", verbose = FALSE),
    table = tam_steps
  ),
  "TAM 2PL" = list(
    run = function() tam.mml.2pl(answers, verbose = FALSE),
    table = function(fit) data.frame(a = fit$item_irt$alpha, b = fit$item_irt$beta)
  ),
  "CDM DINA" = list(
    run = function() din(answers, q, progress = FALSE),
    table = function(fit) data.frame(guess = fit$guess$est, slip = fit$slip$est)
  )
)

requests <- file("stdin", "r")
cat("ready\n")
while (length(readLines(requests, 1))) {
  capture.output(spent <- system.time(result <- task$run()))
  cat(spent[["elapsed"]], spent[["user.self"]] + spent[["sys.self"]], 0, "\n")
}
write.csv(task$table(result), "result.csv", row.names = FALSE)
