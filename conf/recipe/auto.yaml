# quick for English texts, else multilingual; the default for data=file, data=hub and projects
{}
