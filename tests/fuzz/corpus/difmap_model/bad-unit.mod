1 2mas 0
