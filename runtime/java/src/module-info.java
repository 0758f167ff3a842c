/** Classifies texts with a .textcnn model. */
module textcnn {
  exports textcnn;
}
