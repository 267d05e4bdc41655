# From a folder of text files to a concordance in CSV. Arguments: FOLDER PHRASE OUTPUT.
suppressMessages(library(quanteda))
arguments <- commandArgs(trailingOnly = TRUE)
quanteda_options(threads = parallel::detectCores())
files <- list.files(arguments[1], full.names = TRUE)
texts <- vapply(files, function(file) readChar(file, file.size(file), useBytes = TRUE), "")
Encoding(texts) <- "UTF-8"
hits <- kwic(tokens(corpus(texts)), phrase(arguments[2]), window = 8)
write.csv(as.data.frame(hits), arguments[3], row.names = FALSE)
cat(nrow(hits))
