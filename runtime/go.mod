module textcnn

go 1.19
